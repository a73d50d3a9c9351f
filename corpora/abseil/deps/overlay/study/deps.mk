# The modules that each module calls directly.
DEPS_receipt = price
DEPS_price =
DEPS_digits =
