from inference.fixtures import engine_cache, gpu  # noqa: F401
