#include "engine/local/ledger.h"

#include <utility>

#include <fmt/core.h>

#include "base/json.h"

namespace muster::engine {
namespace {

constexpr store::Format kFormat{
    .noun = "ledger",
    .application_id = 0x4D754C65,  // "MuLe"
    .version = 1,
    .schema = R"(
      CREATE TABLE terms (cluster TEXT PRIMARY KEY, term INTEGER NOT NULL);
      CREATE TABLE nodes (name TEXT PRIMARY KEY, record TEXT NOT NULL);
      CREATE TABLE bookings (cluster TEXT NOT NULL, epoch INTEGER NOT NULL, record TEXT NOT NULL,
                             PRIMARY KEY (cluster, epoch));)",
};

}  // namespace

std::vector<int> BookingRecord::Ports() const {
  std::vector<int> ports;
  if (room_only) return ports;
  ports.reserve(seats.size() + 1);
  for (const SeatRecord& seat : seats) ports.push_back(seat.port);
  if (rendezvous_port) ports.push_back(*rendezvous_port);
  return ports;
}

std::vector<scheduler::Share> BookingRecord::Shares() const {
  std::vector<scheduler::Share> shares;
  for (const SeatRecord& seat : seats) {
    for (const BundleRecord& bundle : seat.bundles) {
      if (bundle.node_removed || parked_in) continue;
      shares.push_back(bundle.share);
      if (cpu_lent) shares.back().resources.erase("CPU");
    }
  }
  return shares;
}

Ledger::Ledger(const protocol::Layout& layout, store::IfMissing if_missing)
    : database_(layout.Ledger(), kFormat, if_missing) {}

bool Ledger::ChangedByOthers() {
  const auto version = database_.QueryInteger("PRAGMA data_version");
  return std::exchange(seen_version_, version) != version;
}

void Ledger::OpenTerm(const ClusterId& cluster, Term term) {
  database_.Execute(
      "INSERT INTO terms VALUES (?1, ?2) ON CONFLICT (cluster) DO UPDATE SET term = max(term, ?2)",
      {cluster, term});
  CheckTerm(cluster, term);
}

void Ledger::CheckTerm(const ClusterId& cluster, Term term) {
  const auto latest = database_.QueryInteger("SELECT term FROM terms WHERE cluster = ?", {cluster});
  if (latest == term) return;
  throw store::Superseded(latest ? fmt::format("term {} has taken over from term {}", *latest, term)
                                 : fmt::format("cluster {} has been freed", cluster));
}

void Ledger::EndTerms(const ClusterId& cluster) {
  database_.Execute("DELETE FROM terms WHERE cluster = ?", {cluster});
}

std::map<ClusterId, Term> Ledger::LatestTerms() {
  std::map<ClusterId, Term> terms;
  database_.Query("SELECT cluster, term FROM terms", {},
                  [&](store::Row row) { terms.emplace(row.Text(0), row.Integer(1)); });
  return terms;
}

template <typename Record>
std::vector<Record> Ledger::Load(std::string_view sql) {
  std::vector<Record> records;
  database_.Query(sql, {}, [&](store::Row row) {
    try {
      records.push_back(FromJson<Record>(row.Text(0)));
    } catch (const Error& error) {
      database_.ThrowDamaged(error.what());
    }
  });
  return records;
}

NodeRecords Ledger::Nodes() {
  NodeRecords nodes;
  for (const auto& record : Load<NodeRecord>("SELECT record FROM nodes")) {
    nodes.emplace(record.node.name, record);
  }
  return nodes;
}

void Ledger::Put(const NodeRecord& node) {
  database_.Execute("INSERT OR REPLACE INTO nodes VALUES (?, ?)", {node.node.name, ToJson(node)});
}

void Ledger::DeleteNode(const NodeName& name) {
  database_.Execute("DELETE FROM nodes WHERE name = ?", {name});
}

std::vector<BookingRecord> Ledger::Bookings() {
  return Load<BookingRecord>("SELECT record FROM bookings ORDER BY cluster, epoch");
}

void Ledger::Put(const BookingRecord& booking) {
  database_.Execute("INSERT OR REPLACE INTO bookings VALUES (?, ?, ?)",
                    {booking.cluster, booking.epoch, ToJson(booking)});
}

void Ledger::DeleteBooking(const ClusterId& cluster, Epoch epoch) {
  database_.Execute("DELETE FROM bookings WHERE cluster = ? AND epoch = ?", {cluster, epoch});
}

}  // namespace muster::engine
