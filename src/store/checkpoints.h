// Copies a database's log into its file, at times when nobody writes.
//
// SQLite's own checkpoints run beside other processes' commits. Before 3.51.3, a commit that starts
// the log anew just then can be lost: the "WAL-reset bug".
#pragma once

struct sqlite3;

namespace muster::store {

// From now on, each commit on `connection` that leaves a long log is followed by a checkpoint.
void CheckpointAfterCommits(sqlite3* connection);

}  // namespace muster::store
