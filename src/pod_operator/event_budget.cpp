#include "pod_operator/event_budget.h"

#include <algorithm>
#include <cctype>

namespace muster::service {

bool EventBudget::Admit(const protocol::Event& event, Time now) {
  std::erase_if(recent_, [&](const auto& entry) { return now - entry.second >= kRepeatAfter; });
  const Time paid_until = std::max(paid_until_, now) + kRefill;
  if (paid_until > now + kBurst * kRefill) return false;
  if (!recent_.emplace(event.app + '\n' + event.message, now).second) return false;
  paid_until_ = paid_until;
  return true;
}

std::string EventReasonOf(const std::string& kind) {
  std::string reason;
  char before = '_';
  for (const char letter : kind) {
    if (letter != '_') reason += before == '_' ? static_cast<char>(std::toupper(letter)) : letter;
    before = letter;
  }
  return reason;
}

}  // namespace muster::service
