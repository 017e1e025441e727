def test_each_host_calls_render_diagram_unasked_and_gets_the_drawing(rig, host):
    rig.install(host)
    source = "flowchart LR\n  a[注文] -->|ships| b"
    matrix = {"form": "matrix", "rowKeys": ["a", "b"], "colKeys": ["x", "y"], "cells": [[4, 0], [1, 2]]}
    tree = {"form": "tree", "root": "r", "edges": [{"from": "r", "to": "leaf"}]}
    calls = [{"tool": "render_diagram", "args": args} for args in ({"mermaid": source, "frame": False}, matrix, tree)]
    rig.turn(host, *calls, {"say": "done"})

    flowchart, table, outline = rig.models[host].results("render_diagram")
    rig.write("app/order.mmd", source)
    drawing = rig.cli("draw", "order.mmd").splitlines()
    assert "ships" in drawing[1] and all(line in flowchart for line in drawing)
    assert "a  █ ·  4" in table
    assert "└─ leaf" in outline
