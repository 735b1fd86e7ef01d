// Live progress for `muster run` and `muster deploy --wait`: turns statuses into what is new.
#pragma once

#include <map>
#include <string>

#include "cli/status_text.h"

namespace muster::cli {

class Progress {
 public:
  // Whole lines. Both are empty if nothing has changed.
  struct News {
    std::string progress;
    std::string failures;  // About applications that are DEPLOY_FAILED, with their tracebacks.
  };

  Progress(Style progress_style, Style failure_style)
      : progress_style_(progress_style), failure_style_(failure_style) {}

  // Follows the applications of the cluster with the latest config, and any switch of clusters.
  News Update(const api::Status& status);

 private:
  // The text last printed, by what it was about.
  using Shown = std::map<std::string, std::string>;

  News AppNews(const api::Cluster& cluster, const api::HttpAddress& http);
  std::string ClusterNews(const api::Status& status);

  Style progress_style_;
  Style failure_style_;
  std::map<std::string, Shown> shown_;  // By application.
  Shown headlines_;                     // By cluster.
};

}  // namespace muster::cli
