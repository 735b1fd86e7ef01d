// Whole-file reads and writes. All throw Error, naming the path.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace muster {

namespace fs = std::filesystem;

std::string ReadFile(const fs::path& path);

// Reads until the end of the stream. `name` is for errors.
std::string ReadAll(int fd, std::string_view name);
void WriteAll(int fd, std::string_view bytes, std::string_view name);

enum class Survives { kProcessCrash, kPowerLoss };

// Readers see the old content or the new, never a part. Only the owner can read the file.
void ReplaceFile(const fs::path& path, std::string_view content, Survives survives);

// The path of the running program.
fs::path ThisProgram();

}  // namespace muster
