CXXFLAGS = -std=c++17 -Wall -Wextra -Werror

include deps.mk
# A module, and all that it depends on.
closure = $(sort $1 $(foreach module,$(DEPS_$1),$(call closure,$(module))))

all: build/libreceipt.a
test: build/receipt_test
	build/receipt_test
.PHONY: all test

build/libreceipt.a: $(patsubst %,build/%.o,$(call closure,receipt)) deps.mk
	$(RM) $@
	$(AR) rcs $@ $(filter %.o,$^)
build/receipt_test: build/receipt_test.o build/libreceipt.a
	$(CXX) $^ -o $@
build/%.o: %.cc receipt.h | build
	$(CXX) $(CXXFLAGS) -c $< -o $@
build:
	mkdir -p build
