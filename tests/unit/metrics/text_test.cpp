#include <string>

#include <gtest/gtest.h>

#include "metrics/exposition.h"
#include "metrics/replica_text.h"

namespace muster::metrics {
namespace {

TEST(ExpositionTest, GroupsSamplesByFamilyAndEscapesValues) {
  constexpr Family kFirst{"a_total", "First."};
  Exposition out;
  out.Counter(kFirst, {{"name", "\"\\\n"}}, 1);
  out.Gauge({"b", "Second."}, {}, 0.5);
  out.Counter(kFirst, Labels{{"name", "x"}}.With({{"more", ""}}), 2);
  EXPECT_EQ(out.Text(), R"(# HELP a_total First.
# TYPE a_total counter
a_total{name="\"\\\n"} 1
a_total{name="x",more=""} 2
# HELP b Second.
# TYPE b gauge
b 0.5
)");
}

TEST(ExpositionTest, AnApplicationCannotAddToOurFamiliesOrChangeAType) {
  Exposition out;
  out.Gauge({"ours", ""}, {}, 1);
  EXPECT_FALSE(out.Adopt({"ours", ""}, "gauge", "ours 2\n"));
  EXPECT_TRUE(out.Adopt({"theirs", ""}, "gauge", "theirs{replica=\"a\"} 1\n"));
  EXPECT_TRUE(out.Adopt({"theirs", ""}, "gauge", "theirs{replica=\"b\"} 1\n"));
  EXPECT_FALSE(out.Adopt({"theirs", ""}, "histogram", "theirs_sum{replica=\"c\"} 1\n"));
  EXPECT_EQ(out.Text().find("ours 2"), std::string::npos);
  EXPECT_EQ(out.Text().find("theirs_sum"), std::string::npos);
}

constexpr const char* kHeading = "# HELP size A \\\\ \"size\".\n# TYPE size histogram\n";

TEST(ReplicaTextTest, KeepsValidSamplesAsTheyAre) {
  const std::string lines =
      "size_bucket{le=\"+Inf\",replica=\"r\",word=\"} \\\"\\\\\\n\"} 2.0\n"
      "size_sum{replica=\"r\"} -1.5e+30\n"
      "size_count{replica=\"r\"} NaN\n";
  const ReplicaMetrics metrics = ParseReplicaText(kHeading + lines, "r");
  const ReplicaFamily expected{"size", R"(A \\ "size".)", "histogram", lines};
  EXPECT_EQ(metrics.families, std::vector{expected});
  EXPECT_TRUE(metrics.whole);
}

TEST(ReplicaTextTest, DropsWhateverCouldSpoilAScrape) {
  for (const std::string line : {
           R"(size_sum{replica="another"} 1)",
           R"(size_sum 1)",
           R"(size{replica="r"} 1)",
           R"(other_sum{replica="r"} 1)",
           R"(size_sum{replica="r",replica="r"} 1)",
           R"(size_sum{replica="r",__name__="up"} 1)",
           R"(size_sum{replica="r",a:b=""} 1)",
           R"(size_sum{replica="r",word="\t"} 1)",
           R"(size_sum{replica="r",word="\)",
           R"(size_sum{replica="r"} 1 1700000000)",
           R"(size_sum{replica="r"} 1e999)",
           R"(size_sum{replica="r"} )",
           R"(<html>)",
       }) {
    const ReplicaMetrics metrics = ParseReplicaText(kHeading + line, "r");
    EXPECT_TRUE(metrics.families.empty()) << line;
    EXPECT_FALSE(metrics.whole) << line;
  }
}

}  // namespace
}  // namespace muster::metrics
