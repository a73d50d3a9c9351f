CXXFLAGS = -std=c++17 -Wall -Wextra -Werror

all: build/varint_test
test: build/varint_test
	build/varint_test
.PHONY: all test

build/varint_test: build/varint_test.o build/varint.o
	$(CXX) $^ -o $@
build/%.o: %.cc varint.h | build
	$(CXX) $(CXXFLAGS) -c $< -o $@
build:
	mkdir -p build
