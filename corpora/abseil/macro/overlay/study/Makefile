CXXFLAGS = -std=c++17 -Wall -Wextra -Werror
MAKEFLAGS += --keep-going

CHANNELS := $(patsubst %,build/channel_%.o,$(shell seq 48))

all: $(CHANNELS)
test: build/gauge_test
	build/gauge_test
.PHONY: all test

build/gauge_test: build/gauge_test.o $(CHANNELS)
	$(CXX) $^ -o $@
build/gauge_test.o: gauge_test.cc gauge.h | build
	$(CXX) $(CXXFLAGS) -c $< -o $@
build/channel_%.o: channel.cc gauge.h | build
	$(CXX) $(CXXFLAGS) -DCHANNEL=$* -c $< -o $@
build:
	mkdir -p build
