# All that one set of frames gave. It is published for every set, also one with no target.
std_msgs/Header header  # the set's earliest stamp, and the frame of the bearings and positions
uint64 index            # counts the sets that were processed
int64 stamp_ns
string[] cameras        # those that had a frame in the set
Target[] targets        # seen in this set, best first
Target[] coasting       # confirmed tracks that were not, at their predicted places
uint32 outvoted         # candidates that too few cameras supported
bool truncated          # a limit was reached, so targets may be missing
