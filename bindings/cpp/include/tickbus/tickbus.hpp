// tickbus: a message bus for multithreaded game engines, for C++17 and later. MIT OR Apache-2.0.
//
// Include this file, and start reading at bus.hpp. README.md in bindings/cpp is the guide.

#pragma once

#include "bus.hpp"
#include "stepper.hpp"
