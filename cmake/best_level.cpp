#include <iostream>

#include "sparsight/cpu.h"

int main() { std::cout << sparsight::supported_levels().back(); }
