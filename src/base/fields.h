// Lets a plain struct or enum be stored and sent (base/json.h) without including a JSON library.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

// Follows the struct, in its namespace, and lists every field.
#define MUSTER_FIELDS(Type, ...) BOOST_DESCRIBE_STRUCT(Type, (), (__VA_ARGS__))

// Follows the enum, in its namespace. `kSomeValue` is written as "some_value".
#define MUSTER_VALUES(Type, ...) BOOST_DESCRIBE_ENUM(Type, __VA_ARGS__)
