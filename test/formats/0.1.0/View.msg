# A target in one camera's original pixels.
string camera
float64 x  # centroid, with pixel centres at integers
float64 y
uint32 w   # size of the box around its pixels
uint32 h
