#pragma once

#include "driver/shared_library.hpp"
#include "jit/files.hpp"

#include <set>
#include <vector>

namespace cubind::detail {

/// Whether a folder holds NVIDIA's headers.
[[nodiscard]] bool is_toolkit_folder(const fs::path& folder);

/// The include folders of the toolkit that this NVRTC came with, or else of `toolkit_root()`. There may be none.
[[nodiscard]] std::vector<fs::path> toolkit_folders(const fs::path& nvrtc_library);

/// The `file_stamp`s, for the cache's key, of the toolkit's headers with these names. The toolkit that cubind `found`
/// is only ever replaced as a whole, so the named headers are enough. A folder that the caller has `given` may also
/// hold other projects' headers, so there every header that they include is stamped too.
[[nodiscard]] std::vector<std::string> toolkit_stamps(const std::set<std::string>& names,
                                                      const std::vector<fs::path>& given,
                                                      const std::vector<fs::path>& found);

} // namespace cubind::detail
