"""Stan: CmdStan's files, and programs that are read, rewritten, evaluated and sampled."""
