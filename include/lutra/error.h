#pragma once

#include <stdexcept>

namespace lutra {

/// Something that the user can put right. `what()` is the whole message, ready to print.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A program that does not assemble, or that is refused. The message starts with `file:line:column:`.
class ProgramError : public Error {
 public:
  using Error::Error;
};

/// An input value that is missing, unknown, repeated or out of range.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be read or written, is damaged, or belongs to another key.
class FileError : public Error {
 public:
  using Error::Error;
};

/// A failure that came after an output had taken its place, so that the work must not simply be repeated.
class LateError : public FileError {
 public:
  using FileError::FileError;
};

/// A run that was stopped through its stop token.
class Stopped : public Error {
 public:
  using Error::Error;
};

}  // namespace lutra
