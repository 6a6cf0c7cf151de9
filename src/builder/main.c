#include "builder/cmd/commands.h"

int main(int argc, char **argv) { return program_main(&program_gapcrate, argc, argv); }
