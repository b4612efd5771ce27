from ir_perception.cli import main

main()
