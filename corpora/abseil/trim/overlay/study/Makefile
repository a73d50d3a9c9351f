CXXFLAGS = -std=c++17 -Wall -Wextra -Werror

all: build/trim_test
test: build/trim_test
	build/trim_test
.PHONY: all test

build/trim_test: build/trim_test.o build/trim.o
	$(CXX) $^ -o $@
build/%.o: %.cc trim.h | build
	$(CXX) $(CXXFLAGS) -c $< -o $@
build:
	mkdir -p build
