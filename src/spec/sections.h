// The parts of a config, each read by its own table of keys.
#pragma once

#include "spec/field.h"
#include "spec/model.h"

namespace muster::spec {

// One entry of `applications`.
void ReadApplication(const Field& field, AppConfig& app);

// The options of one deployment, from a file or from code, laid over the defaults. Its `name`, if
// it has one, goes to launch.deployment.
void ReadDeployment(const Field& field, Deployment& deployment);

// As ReadDeployment, for a deployment that is a Python class or function.
void ReadPythonDeployment(const Field& field, Deployment& deployment);

// Reports the keys that only a command may have.
void RefuseCommandKeys(const Field& deployment);

// `runtime_env`, of an application and of a deployment.
void ReadAppEnvironment(const Field& field, AppConfig& app);
void ReadDeploymentEnvironment(const Field& field, EnvVars& env_vars);

// `logging_config`, given the rule for `enable_access_log`.
Rule Logging(Rule access_log);

// `logging_config` of an application or a deployment.
Rule InnerLogging();

}  // namespace muster::spec
