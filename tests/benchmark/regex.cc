// A few lines that keep a C++ compiler busy for seconds.
#include <future>
#include <iostream>
#include <map>
#include <regex>

int main(int, char **argv)
{
	std::regex pattern(argv[1]);
	std::map<std::string, int> counts;
	std::smatch match;

	for (std::string line; std::getline(std::cin, line);)
		if (std::regex_search(line, match, pattern))
			counts[match.str()]++;
	return std::async([] { return std::regex_match(L"b", std::wregex(L"a")); }).get();
}
