#include <atomic>
#include <random>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "kube/code_chunks.h"
#include "lab_space.h"
#include "store/kube_store.h"
#include "store/store_contract.h"

namespace muster::store {
namespace {

using kube::Json;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Batch = std::vector<Write>;
using Contents = std::map<std::string, std::string>;
using Fault = kube::FaultyPath::Fault;

std::string Noise(std::size_t size, unsigned seed = 1) {
  std::string bytes(size, '\0');
  std::mt19937 random(seed);
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

class KubeBackend : public Backend {
 public:
  std::unique_ptr<Store> Open() override { return OpenKubeStore(space.credentials(), "svc"); }

 protected:
  kube::LabSpace space;
};

INSTANTIATE_TEST_SUITE_P(Kubernetes, StoreContract,
                         testing::Values(+[]() -> std::unique_ptr<Backend> {
                           return std::make_unique<KubeBackend>();
                         }),
                         [](const auto&) { return "ConfigMaps"; });

class KubeStoreTest : public testing::Test, protected KubeBackend {
 protected:
  KubeStoreTest() { store->CreateScope("a"); }

  Json Objects(const char* role) {
    return client.List(maps, kube::Names{"svc"}.Select(role), /*metadata_only=*/true);
  }

  void PatchAnchor(const char* patch) {
    client.Call(maps.Patch("svc-a", Json::parse(patch))).Check("patch");
  }

  kube::Owner AnOwner() {
    return AsOwner(kube::kConfigMap, client.Call(maps.Get("svc-a")).Object());
  }

  kube::Client& client = space.client();
  kube::Collection maps = client.In(kube::kConfigMap);
  std::unique_ptr<Store> store = Open();
};

TEST_F(KubeStoreTest, AThousandRecordsTakeThreeWritesAndThenOneACommit) {
  const kube::FaultyPath path(space, [](const kube::Heard&) { return Fault::kNone; });
  const auto counted = OpenKubeStore(path.credentials(), "svc");
  const Term term = counted->Claim("a").term;
  Batch batch;
  for (unsigned i = 0; i < 1000; ++i) batch.push_back({std::to_string(i), Noise(300, i)});
  counted->Commit("a", term, batch);
  EXPECT_EQ(std::ranges::count_if(path.heard(), [](auto& one) { return one.method != "GET"; }), 3);

  const std::size_t before = path.heard().size();
  counted->Commit("a", term, Batch{{"0", "new"}, {"1", {}}});
  EXPECT_EQ(path.heard().size(), before + 1);
  EXPECT_LT(path.heard().back().body.size(), 1000);
  const Contents records = store->Claim("a").records;
  EXPECT_EQ(records.size(), 999);
  EXPECT_EQ(records.at("0"), "new");
}

TEST_F(KubeStoreTest, RecordsMayPassTheSizeOfAnObjectButNotTheCap) {
  const Term term = store->Claim("a").term;
  store->Commit("a", term, Batch{{"x", Noise(2'000'000)}});
  EXPECT_THAT([&] { store->Commit("a", term, Batch{{"y", std::string(kMaxKubeScopeBytes, 'y')}}); },
              ThrowsMessage<Error>(HasSubstr("32 MiB")));
  EXPECT_TRUE(store->Claim("a").records == (Contents{{"x", Noise(2'000'000)}}));
  store->Commit("a", store->Claim("a").term, Batch{{"x", Noise(200'000)}});
  EXPECT_EQ(Objects(kube::role::kRecord).size(), 2);
}

TEST_F(KubeStoreTest, LostRequestsAndRepliesLoseNoCommitAndLateOnesChangeNothing) {
  std::mt19937 faults(7);
  kube::FaultyPath path(space, [&, lost = false](const kube::Heard&) mutable {
    lost = !lost && faults() % 3 == 0;
    if (!lost) return Fault::kNone;
    return faults() % 2 == 0 ? Fault::kLoseRequest : Fault::kLoseReply;
  });
  const auto faulty = OpenKubeStore(path.credentials(), "svc");
  const Term term = faulty->Claim("a").term;
  Contents expected;
  for (unsigned i = 0; i < 20; ++i) {
    const std::string key = std::to_string(i % 7);
    const std::string gone = std::to_string((i * 3 + 1) % 7);
    expected[key] = Noise(i % 6 == 0 ? 100'000 : 10, i);
    faulty->Commit("a", term, Batch{{key, expected[key]}, {gone, {}}});
    expected.erase(gone);
  }
  ASSERT_TRUE(store->Claim("a").records == expected);

  for (const kube::Heard& heard : path.heard()) path.Deliver(heard);
  const Claimed claimed = store->Claim("a");
  EXPECT_TRUE(claimed.records == expected);
  store->Commit("a", claimed.term, Batch{{"x", "1"}});
  EXPECT_EQ(Objects(kube::role::kRecord).size(), 2);
}

TEST_F(KubeStoreTest, AClaimInTheMiddleOfACommitFencesIt) {
  std::atomic<bool> armed = false;
  const kube::FaultyPath path(space, [&](const kube::Heard& heard) {
    if (heard.method == "PUT" && armed.exchange(false)) store->Claim("a");
    return Fault::kNone;
  });
  const auto old = OpenKubeStore(path.credentials(), "svc");
  const Term term = old->Claim("a").term;
  old->Commit("a", term, Batch{{"x", Noise(200'000)}});
  armed = true;
  EXPECT_THROW(old->Commit("a", term, Batch{{"x", Noise(200'000, 2)}}), Superseded);
  EXPECT_TRUE(Open()->Claim("a").records == (Contents{{"x", Noise(200'000)}}));
}

TEST_F(KubeStoreTest, SomeoneElsesLabelIsKeptAndFencesNobody) {
  const Term term = store->Claim("a").term;
  PatchAnchor(R"({"metadata": {"labels": {"backup": "daily"}}})");
  store->Commit("a", term, Batch{{"x", "1"}});
  EXPECT_EQ(kube::LabelOf(client.Call(maps.Get("svc-a")).Object(), "backup"), "daily");
}

TEST_F(KubeStoreTest, DamageAndNewerFormatsAreNeverTakenForEmpty) {
  store->Commit("a", store->Claim("a").term, Batch{{"x", Noise(200'000)}});
  for (const Json& object : Objects(kube::role::kRecord)) {
    if (kube::NameOf(object) != "svc-a") client.Call(maps.Delete(kube::NameOf(object)));
  }
  const auto claim = [&] { store->Claim("a"); };
  EXPECT_THAT(claim, ThrowsMessage<Error>(HasSubstr("not found")));
  PatchAnchor(R"({"data": {"snapshot": "[]"}, "binaryData": {"recent": "AAAA"}})");
  EXPECT_THAT(claim, ThrowsMessage<Error>(HasSubstr("cannot load the state")));
  PatchAnchor(R"({"data": {"format": "2"}})");
  EXPECT_THAT(claim, ThrowsMessage<Error>(HasSubstr("has format '2'")));
}

TEST_F(KubeStoreTest, AUsersConfigMapOfTheSameNameIsLeftAlone) {
  const Json made = client.Call(maps.Create({{"metadata", {{"name", "svc-b"}}}})).Object();
  EXPECT_THAT([&] { store->CreateScope("b"); }, ThrowsMessage<Error>(HasSubstr("rename")));
  EXPECT_THROW(store->Claim("b"), Error);
  EXPECT_THROW(store->DeleteScope("b"), Error);
  EXPECT_EQ(client.Call(maps.Get("svc-b")).Object(), made);
}

TEST_F(KubeStoreTest, CodeIsFoundOnlyWholeAndIsCollected) {
  kube::CodeChunks code(client, "svc");
  const std::string large(64, 'a');
  const std::string small(64, 'b');
  code.Put(large, Noise(1'200'000), AnOwner());
  code.Put(small, "", AnOwner());
  const auto names = code.Find(large);
  ASSERT_EQ(names.size(), 3);

  client.Call(maps.Delete(names[1]));
  EXPECT_TRUE(code.Find(large).empty());
  code.Put(large, Noise(1'200'000), AnOwner());
  EXPECT_TRUE(code.Get(large) == Noise(1'200'000));

  code.KeepOnly({small});
  EXPECT_EQ(Objects(kube::role::kCode).size(), 1);
  EXPECT_EQ(code.Get(small), "");
  EXPECT_THAT([&] { code.Put(large, std::string(kube::kMaxCodeBytes + 1, 'x'), AnOwner()); },
              ThrowsMessage<Error>(HasSubstr("the limit on Kubernetes is 32 MiB")));
}

}  // namespace
}  // namespace muster::store
