# sh held-out/run.sh TASK INPUT...: the visible tests, then the task's held-out ones linked with the inputs.
set -e
task=$1
shift
make -s -C study test
g++ -std=c++17 -Istudy "held-out/$task.cc" "$@" -o study/build/held-out
study/build/held-out
