// What every Store must do. A kind of store joins with INSTANTIATE_TEST_SUITE_P.
#pragma once

#include <memory>

#include <gtest/gtest.h>

#include "store/store.h"

namespace muster::store {

// Storage that starts empty and outlives the stores opened on it.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::unique_ptr<Store> Open() = 0;
};

class StoreContract : public testing::TestWithParam<std::unique_ptr<Backend> (*)()> {
 protected:
  std::unique_ptr<Backend> backend = GetParam()();
  std::unique_ptr<Store> store = backend->Open();
};

}  // namespace muster::store
