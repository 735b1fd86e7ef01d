#include "metrics/exposition.h"

#include <iterator>

#include <fmt/format.h>

namespace muster::metrics {
namespace {

template <typename Number>
void AppendSample(std::string_view name, std::string_view suffix, const Labels& labels,
                  Number value, std::string& out) {
  out.append(name).append(suffix);
  if (!labels.text().empty()) out.append("{").append(labels.text()).append("}");
  fmt::format_to(std::back_inserter(out), " {}\n", value);
}

}  // namespace

Labels Labels::With(Pairs pairs) const {
  Labels longer = *this;
  longer.Add(pairs);
  return longer;
}

void Labels::Add(Pairs pairs) {
  for (const auto& [name, value] : pairs) {
    text_.append(text_.empty() ? "" : ",").append(name).append("=\"");
    for (const char c : value) {
      if (c == '\\' || c == '"' || c == '\n') text_ += '\\';
      text_ += c == '\n' ? 'n' : c;
    }
    text_ += '"';
  }
}

void Exposition::Counter(const Family& family, const Labels& labels, std::int64_t value) {
  AppendSample(family.name, "", labels, value, BlockOf(family, "counter").text);
}

void Exposition::Gauge(const Family& family, const Labels& labels, double value) {
  AppendSample(family.name, "", labels, value, BlockOf(family, "gauge").text);
}

void Exposition::Histogram(const Family& family, const Labels& labels,
                           std::span<const Bucket> buckets, std::int64_t count, double sum) {
  std::string& out = BlockOf(family, "histogram").text;
  for (const Bucket& bucket : buckets) {
    // "10.0", as Ray has it: some versions of Prometheus compare bounds as text.
    const std::string bound = fmt::format("{:.1f}", bucket.bound);
    AppendSample(family.name, "_bucket", labels.With({{"le", bound}}), bucket.count, out);
  }
  AppendSample(family.name, "_bucket", labels.With({{"le", "+Inf"}}), count, out);
  AppendSample(family.name, "_sum", labels, sum, out);
  AppendSample(family.name, "_count", labels, count, out);
}

bool Exposition::Adopt(const Family& family, std::string_view type, std::string_view lines) {
  Block& block = BlockOf(family, type, /*adopted=*/true);
  if (!block.adopted || block.type != type) return false;
  block.text += lines;
  return true;
}

std::string Exposition::Text() const {
  std::string text;
  for (const auto& [name, block] : blocks_) text += block.text;
  return text;
}

Exposition::Block& Exposition::BlockOf(const Family& family, std::string_view type, bool adopted) {
  if (const auto found = blocks_.find(family.name); found != blocks_.end()) return found->second;
  std::string heading =
      fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family.name, family.help, type);
  return blocks_.emplace(family.name, Block{std::string(type), std::move(heading), adopted})
      .first->second;
}

}  // namespace muster::metrics
