// Labels and selectors as users write them, in Kubernetes' syntax.
#pragma once

#include "spec/field.h"
#include "spec/parse.h"
#include "spec/selector.h"

namespace muster::spec {

// Each value is "a", "in(a,b)" or "exists()", with or without a leading '!'. Selectors that differ
// only in order come out equal.
Checked<Selector> ParseSelector(const Labels& written);

void ReadSelector(const Field& field, Selector& selector);
void ReadLabels(const Field& field, Labels& labels);
void ReadLabelValue(const Field& field, std::string& value);

}  // namespace muster::spec
