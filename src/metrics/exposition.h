// Writes Prometheus's text format. Debian has prometheus-cpp only as a shared library, and Muster's
// programs need none but the C library.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace muster::metrics {

inline constexpr std::string_view kTextType = "text/plain; version=0.0.4; charset=utf-8";

class Labels {
 public:
  using Pairs = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  Labels() = default;
  // Values are any UTF-8.
  Labels(Pairs pairs) { Add(pairs); }

  [[nodiscard]] Labels With(Pairs pairs) const;

  // Without the braces.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void Add(Pairs pairs);

  std::string text_;
};

struct Family {
  std::string_view name;
  std::string_view help;  // As the format has it: one line, with backslashes doubled.
};

struct Bucket {
  double bound = 0;
  std::int64_t count = 0;  // Of all values up to the bound.
};

// Samples may come in any order, and leave grouped by family. Each set of labels may come once.
class Exposition {
 public:
  void Counter(const Family& family, const Labels& labels, std::int64_t value);
  void Gauge(const Family& family, const Labels& labels, double value);
  void Histogram(const Family& family, const Labels& labels, std::span<const Bucket> buckets,
                 std::int64_t count, double sum);

  // Adds whole lines that an application wrote. Refuses them if Muster has a family of that name,
  // or another application has one of another type. So Muster's own must all come first.
  bool Adopt(const Family& family, std::string_view type, std::string_view lines);

  [[nodiscard]] std::string Text() const;

 private:
  struct Block {
    std::string type;
    std::string text;
    bool adopted = false;
  };

  Block& BlockOf(const Family& family, std::string_view type, bool adopted = false);

  std::map<std::string, Block, std::less<>> blocks_;
};

}  // namespace muster::metrics
