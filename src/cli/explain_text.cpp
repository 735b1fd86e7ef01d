#include "cli/explain_text.h"

#include <set>
#include <sstream>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/service_text.h"

namespace muster::cli {
namespace {

constexpr std::size_t kParagraphWidth = 100;
constexpr std::size_t kDetailLines = 20;

// "  Cure:  words", folded to the width, with later lines under the first word.
std::string Paragraph(std::string_view label, std::string_view text) {
  std::string folded;
  std::string line = fmt::format("  {:6}", label);
  const std::size_t margin = line.size();
  std::istringstream words(OneLine(text));
  for (std::string word; words >> word;) {
    if (line.size() > margin && line.size() + 1 + word.size() > kParagraphWidth) {
      folded.append(line).append("\n");
      line.assign(margin, ' ');
    }
    line.append(" ").append(word);
  }
  return folded + line + "\n";
}

// A traceback ends in its cause, and so does last output.
std::string EndOfDetail(std::string_view detail) {
  std::size_t start = detail.size();
  for (std::size_t lines = 0; lines < kDetailLines; ++lines) {
    start = start == 0 ? std::string_view::npos : detail.rfind('\n', start - 1);
    if (start == std::string_view::npos) return std::string(detail);
  }
  return "[--json has the earlier lines]" + std::string(detail.substr(start));
}

std::string HeadingOf(const api::Concern& concern, bool with_cluster) {
  std::vector<std::string> parts;
  if (with_cluster && !concern.cluster.empty()) parts.push_back("cluster " + concern.cluster);
  if (!concern.app.empty()) {
    parts.push_back(concern.app + (concern.deployment.empty() ? "" : "/") + concern.deployment);
  }
  parts.push_back(concern.subject + (concern.node.empty() ? "" : " on node " + concern.node));
  return OneLine(fmt::format("{} [{}]", fmt::join(parts, ", "), concern.kind));
}

using Rows = std::vector<std::vector<std::string>>;

// Nothing, if there is only the heading.
std::string Section(const Rows& rows) { return rows.size() == 1 ? "" : "\n" + Table(rows, "  "); }

std::string OrDash(const std::string& text) { return text.empty() ? "-" : text; }

std::string ClusterTasksText(const api::ClusterTasks& tasks) {
  Rows waiting = {{"WAITING", "COUNT", "REASON"}};
  for (const api::WaitingTasks& some : tasks.waiting) {
    waiting.push_back({some.name, std::to_string(some.count), some.reason});
  }
  Rows running = {{"RUNNING", "COUNT"}};
  for (const api::RunningTasks& some : tasks.running) {
    running.push_back({some.name, std::to_string(some.count)});
  }
  Rows actors = {{"ACTOR", "STATE", "NODE", "RESTARTS", "REASON"}};
  for (const api::Actor& actor : tasks.actors) {
    actors.push_back({actor.name, actor.state, OrDash(actor.node), std::to_string(actor.restarts),
                      actor.reason});
  }
  Rows retries = {{"RETRIED", "TIME", "RETRY", "FAILED ON", "RAN ON", "REASON"}};
  for (const api::Retry& retry : tasks.retries) {
    retries.push_back({retry.name, LocalTime(retry.time), std::to_string(retry.attempt),
                       retry.failed_node, retry.node, retry.reason});
  }
  return fmt::format("Cluster {}: {}, {} idle; retries so far: {}\n", OneLine(tasks.cluster),
                     Count(tasks.workers.busy, "busy worker"), tasks.workers.idle,
                     tasks.retries_total) +
         Section(waiting) + Section(running) + Section(actors) + Section(retries);
}

}  // namespace

std::string ExplanationText(const api::Explanation& explanation, const std::string& name,
                            const Style& style) {
  if (explanation.concerns.empty()) {
    return name.empty() ? "All is settled.\n"
                        : fmt::format("All is settled with {}.\n", OneLine(name));
  }
  std::set<std::string> clusters;
  for (const api::Concern& concern : explanation.concerns) clusters.insert(concern.cluster);
  clusters.erase("");
  std::vector<std::string> blocks;
  for (const api::Concern& concern : explanation.concerns) {
    std::string& block = blocks.emplace_back(
        style.Notice(concern.severity, HeadingOf(concern, clusters.size() > 1)));
    block += Paragraph("Cause:", concern.cause) + Paragraph("Cure:", concern.cure);
    if (!concern.detail.empty()) block += Indented(EndOfDetail(concern.detail), "  | ");
  }
  return fmt::to_string(fmt::join(blocks, "\n"));
}

std::string TasksText(const api::Tasks& tasks) {
  if (tasks.clusters.empty()) return "The service has no cluster.\n";
  std::vector<std::string> blocks;
  blocks.reserve(tasks.clusters.size());
  for (const api::ClusterTasks& cluster : tasks.clusters)
    blocks.push_back(ClusterTasksText(cluster));
  return fmt::to_string(fmt::join(blocks, "\n"));
}

}  // namespace muster::cli
