// A user's program that uses each C++ class, and exits with 0 if they recorded what they should.
// Each baseline keeps a copy, which must go on working unchanged.
#include <cstdio>
#include <cstdlib>
#include <tare/tare.hpp>

static void expect(const char *line)
{
    tare::snapshot taken;
    if (!taken || taken.text(TARE_FORMAT_PROMETHEUS).find(line) == std::string::npos) {
        std::printf("missing: %s\n", line);
        std::exit(1);
    }
}

static void use_scopes()
{
    tare::stage_scope stage("load");
    stage.add_items(2);
    tare_timer timer = tare_timer_new("step_seconds", "Steps");
    tare::time_scope timing(timer);
    tare::time_scope(std::move(timing)).end();
    tare::time_scope(timer).cancel();
    expect("step_seconds_count 1\n");

    tare::in_flight_scope(tare_in_flight_new("age_seconds", "Ages", nullptr, 0)).end();
    tare_checkpoint *recorder = tare_checkpoint_new("state");
    tare::phase_scope(recorder, TARE_OPERATION_RESTORE, TARE_PHASE_PUBLICATION).end();
    tare_engine *engine = tare_engine_new("engine");
    tare::unique_operator scan(tare_operator_register(engine, "scan", TARE_BACKEND_CPU));
    tare::unique_engine_snapshot figures(tare_engine_snapshot_take(engine));

    const char *labels[] = {"table"};
    tare_family_options options = {};
    options.labels = labels;
    options.label_count = 1;
    tare_family *scans = tare_family_new(TARE_KIND_COUNTER, "scans_total", "Scans", &options);
    for (int i = 0; i < 100; i++)
        tare_counter_add(tare_counter_with(scans, TARE_LABELS(std::string("a").c_str())), 2);
    expect("table=\"a\"} 200\n");
}

static void use_instruments()
{
    tare::family<tare::counter> hits("hits_total", "Hits", {"route"});
    hits.with(std::string("/")).add();
    expect("route=\"/\"} 1\n");
    tare::double_counter("work_total", "Work").mirror(1.5);
    tare::gauge("balance", "Signed").sub(4);
    tare::unsigned_gauge("depth", "Unsigned").set(2);
    tare::double_gauge("ratio", "Double").add(0.25);
    tare::histogram("rows", "Rows").record(7);
    tare::double_histogram("score", "Scores").record(-1.5);
    tare::timer("commit_seconds", "Commits").record(7);
    expect("score_sum -1.5\n");

    tare::unique_engine engine(tare_engine_new("own"));
    tare::unique_checkpoint recorder(tare_checkpoint_new("own"));
    tare::stage_scope outer("outer");
    tare::stage_scope inner(outer, "inner");
}

int main()
{
    use_scopes();
    use_instruments();
}
