repo: https://github.com/abseil/abseil-cpp
sha: 5650e9cf76d3be4318d5fa3af38ee483ddfd5e4a
