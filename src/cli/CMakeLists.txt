muster_module(cli
  SOURCES
    background_printer.cpp
    build_command.cpp
    check_command.cpp
    client.cpp
    code_survey.cpp
    command.cpp
    command_line.cpp
    commands.cpp
    completion.cpp
    completion_command.cpp
    config_file.cpp
    dashboard_command.cpp
    deploy_commands.cpp
    ending_commands.cpp
    events_command.cpp
    explain_command.cpp
    explain_text.cpp
    following.cpp
    json_text.cpp
    kube_commands.cpp
    log_text.cpp
    logs_command.cpp
    node_commands.cpp
    plan_command.cpp
    plan_text.cpp
    progress.cpp
    python_tool.cpp
    reloader.cpp
    run_command.cpp
    scale_command.cpp
    service_text.cpp
    show_commands.cpp
    status_text.cpp
    target.cpp
    target_options.cpp
    terminal.cpp
    trial_import.cpp
    waiting.cpp
  USES base manager net operator protocol runner service spec tasks
  LINKS CLI11::CLI11 Threads::Threads)
# Arguments are parsed once, and CLI11 is slow to optimise.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(muster main.cpp)
target_link_libraries(muster PRIVATE muster_cli muster_controller muster_gateway muster_pod_operator)
