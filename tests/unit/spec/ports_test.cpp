#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "helpers.h"

namespace muster::spec {
namespace {

std::string WithNoApp(const std::string& line) { return "applications: []\n" + line; }

TEST(PortsTest, ReadsTlsAndKeepsItsPasswordFromTheSubmittedKeys) {
  const ServeConfig config = Valid(Config(
      WithNoApp("http_options: {ssl_certfile: c, ssl_keyfile: k, ssl_keyfile_password: 0123}")));
  EXPECT_EQ(config.http.tls, (TlsOptions{"c", "k", "0123"}));
  EXPECT_THAT(config.submitted, testing::Not(testing::HasSubstr("123")));
}

TEST(PortsTest, ARootPathLosesItsLastSlash) {
  EXPECT_EQ(Valid(Config(WithNoApp("http_options: {root_path: /a/b/}"))).http.root_path, "/a/b");
  EXPECT_EQ(Valid(Config(WithNoApp("http_options: {root_path: /}"))).http.root_path, "");
}

TEST(PortsTest, PortZeroTurnsGrpcOff) {
  const std::string options = "grpc_options: {grpc_servicer_functions: [m.add], port: ";
  EXPECT_EQ(Valid(Config(WithNoApp(options + "7}"))).http.grpc, (GrpcOptions{7, {"m.add"}}));
  EXPECT_TRUE(Valid(Config(WithNoApp(options + "0}"))).http.grpc.servicers.empty());
}

TEST(PortsTest, RefusesWhatCannotWork) {
  ExpectOneError(WithNoApp("http_options: {ssl_certfile: c}"), 2, "needs both");
  ExpectOneError(WithNoApp("http_options: {root_path: api}"), 2, "starts with '/'");
  ExpectOneError(WithNoApp("http_options: {root_path: /a b}"), 2, "ASCII letters");
  ExpectOneError(WithNoApp("grpc_options: {grpc_servicer_functions: [add]}"), 2, "an import path");
}

}  // namespace
}  // namespace muster::spec
