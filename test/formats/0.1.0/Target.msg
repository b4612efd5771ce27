# One target. A value that the geometry does not give is NaN.
int64 UNCONFIRMED=-1

int64 track                     # its id, or UNCONFIRMED
float64 score                   # 0 to 1
uint32 votes                    # the cameras that support it in this set
string label
float64 label_score
View[] views
geometry_msgs/Vector3 bearing   # unit vector
float64 azimuth                 # radians, left of forward
float64 elevation               # radians, above the horizontal
geometry_msgs/Point position    # m
float64[9] covariance           # of the position, row by row
geometry_msgs/Vector3 velocity  # m/s
