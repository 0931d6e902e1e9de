"""A kernel whose overruns depend on data, and go through a struct and through a table."""

SOURCE = """
struct Job { const int* places; float* out; };
__global__ void put(Job job) { job.out[job.places[0]] = 5; }
__global__ void put_in_each(const int* places, float** outs) { outs[blockIdx.x][places[0]] = 5; }
"""
OVERRUN = r"wrote job.out\[4\], and 'job.out' has 4 elements"
