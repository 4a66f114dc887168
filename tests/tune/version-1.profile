; A sample of format 1, with round figures
version = 1
block_size = 4K
lock = 2 us
misalignment_penalty = 5 us

[warm read]
latency = 1 us
bandwidth = 8 GB/s

[warm write]
latency = 4 us
bandwidth = 5 GB/s

[cold read]
latency = 80 us
bandwidth = 2 GB/s
latency_gain = 8
bandwidth_gain = 1.5
sieve_bandwidth = 1.8 GB/s
hole_bandwidth = 1.9 GB/s
copy_per_block = 1 ns

[cold write]
latency = 10 us
bandwidth = 1 GB/s

[rule]
when = cold read
data = 8 to 64
holes = 64 to 4K
nct_max_hole = 0
gain = 1.2
