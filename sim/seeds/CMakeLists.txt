muster_module(seeds SOURCES seeds.cpp USES base LINKS CLI11::CLI11 Threads::Threads)
