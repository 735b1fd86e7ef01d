#include "engine/local/detect.h"

#include <cstdlib>
#include <fstream>

#include "local_platform.h"

namespace muster::engine {
namespace {

using testing::ElementsAre;
using testing::EndsWith;

class DetectTest : public LocalTest {
 protected:
  ~DetectTest() override { ::unsetenv("CUDA_VISIBLE_DEVICES"); }

  void Write(const std::map<std::string, std::string>& files) {
    for (const auto& [name, content] : files) {
      fs::create_directories((folder.path() / name).parent_path());
      std::ofstream(folder.path() / name) << content;
    }
  }

  static void ShowGpus(const char* names) { ::setenv("CUDA_VISIBLE_DEVICES", names, 1); }
};

TEST_F(DetectTest, TheTightestCgroupOfVersionTwoCounts) {
  Write({{"proc/self/cgroup", "0::/outer/inner\n"},
         {"sys/fs/cgroup/outer/cpu.max", "250000 100000\n"},
         {"sys/fs/cgroup/outer/memory.max", "max\n"},
         {"sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n"},
         {"sys/fs/cgroup/outer/inner/memory.max", "4096\n"}});
  const CgroupLimits limits = ReadCgroupLimits(folder.path());
  EXPECT_EQ(limits.cpus, 2);
  EXPECT_EQ(limits.memory_bytes, 4096);
}

TEST_F(DetectTest, AContainerOfVersionOneSeesItsCgroupAtTheRoot) {
  EXPECT_EQ(ReadCgroupLimits(folder.path()).cpus, std::nullopt);
  Write({{"proc/self/cgroup", "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n"},
         {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
         {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
         {"sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n"}});
  const CgroupLimits limits = ReadCgroupLimits(folder.path());
  EXPECT_EQ(limits.cpus, 1);
  EXPECT_EQ(limits.memory_bytes, 8192);
}

TEST_F(DetectTest, GpusHaveATypeOnlyIfTheyShareOne) {
  const auto type_of = [&](const std::string& first, const std::string& second) {
    Write(
        {{"proc/driver/nvidia/gpus/0000:00:04.0/information", "Model: \t\t " + first + "\nIRQ: 9"},
         {"proc/driver/nvidia/gpus/0000:00:05.0/information", "Model: \t\t " + second + "\n"}});
    return ReadNvidiaType(folder.path());
  };
  EXPECT_EQ(ReadNvidiaType(folder.path()), "");
  EXPECT_EQ(type_of("NVIDIA A100-SXM4-40GB", "NVIDIA A100 80GB PCIe"), "A100");
  EXPECT_EQ(type_of("Tesla T4", "Tesla T4"), "T4");
  EXPECT_EQ(type_of("Tesla T4", "NVIDIA L40S"), "");
  EXPECT_EQ(type_of("NVIDIA GeForce RTX 4090", "NVIDIA GeForce RTX 4090"), "");
}

TEST_F(DetectTest, CountsOnlyTheDeviceFilesOfGpus) {
  Write({{"dev/nvidia3", ""}, {"dev/nvidia12", ""}, {"dev/nvidiactl", ""}, {"dev/nvidia-uvm", ""}});
  EXPECT_EQ(CountNvidiaGpus(folder.path()), 2);
}

TEST_F(DetectTest, TheListOfVisibleGpusEndsAtAnInvalidEntry) {
  ShowGpus("2, MIG-ab ,-1,0");
  EXPECT_THAT(VisibleGpuNames().value(), ElementsAre("2", "MIG-ab"));
  for (const char* none : {"", "-1", "NoDevFiles"}) {
    ShowGpus(none);
    EXPECT_FALSE(DetectNode().resources.contains("GPU"));
  }
}

TEST_F(DetectTest, OnlyTheDetectedNodeMapsItsGpusThroughTheOperatorsOwn) {
  ShowGpus("7,GPU-ab");
  const spec::Resources two_gpus{{"GPU", 2 * spec::kResourceUnit}};
  machine.SetNodes({DetectNode(), {"virtual", two_gpus}});
  Rig rig(*this, loop);
  for (const auto& [epoch, names] : {std::pair(1, "\n7,GPU-ab"), std::pair(2, "\n0,1")}) {
    rig.Hold({epoch, {{two_gpus}}, "g"});
    rig->Send(epoch, 0, Shell(epoch, "echo $CUDA_VISIBLE_DEVICES"));
    EXPECT_THAT(rig.Await(epoch, protocol::Phase::kExited).failure, EndsWith(names));
  }
}

}  // namespace
}  // namespace muster::engine
