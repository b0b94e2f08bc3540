"""One folder for each piece of software. `protocol` says what each offers."""
