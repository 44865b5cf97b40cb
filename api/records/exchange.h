#pragma once

#include <map>
#include <string>
#include <vector>

#include "lutra/ciphertext.h"
#include "lutra/keys.h"
#include "lutra/program.h"

/// What the client and the server of `lutra-serve` need to know of inputs, ahead of any run.
namespace lutra::api {

/// Each record's public values by name, as text that reads back as the same bits. Refuses a secret one.
std::vector<std::map<std::string, std::string>> public_records(const Program& program, const Values& values);

/// Refuses inputs that a run could not join, and returns the warnings that it would give.
std::vector<std::string> check_inputs(const Program& program, const std::vector<Ciphertext>& inputs,
                                      const Values& public_values, bool fold);

/// "bids[0]", "bids[1]" and so on, or the name of a scalar.
std::vector<std::string> element_names(const Field& field);

/// The names of the elements that a file holds. Refuses all but one freshly encrypted record, under `key`,
/// whose fields are just as the program declares them.
std::vector<std::string> elements_given(const Program& program, const ServerKey& key,
                                        const Ciphertext& input);

/// The records of several files of the same key and fields, one after another.
Ciphertext concatenate(const std::vector<Ciphertext>& inputs);

}  // namespace lutra::api
