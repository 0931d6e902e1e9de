#pragma once

#include "standin/standin.hpp"

namespace cubind::standin {

/// Does on the host what debug/scan.ptx does.
void run_scan_kernel(const Work& launch);

} // namespace cubind::standin
