# Adds a structured report to the arguments of jest, vitest and `node --test`.
runner='' reporter='' destination=''
for word; do
    case $word in
    --test) runner=${runner:-node} ;;
    */jest | */jest.js) runner=${runner:-jest} ;;
    */vitest | */vitest.mjs) runner=${runner:-vitest} ;;
    --test-reporter-destination* | --outputFile*) destination=yes ;;
    --test-reporter* | --reporter*) reporter=yes ;;
    esac
done
if [ -z "$runner" ] || [ -z "$PROTOAGENT_RECORD" ]; then exec "$real" "$@"; fi
results=$PROTOAGENT_RECORD
unset PROTOAGENT_RECORD

if [ "$runner" = node ]; then
    if [ -n "$PROTOAGENT_TRACE" ]; then export NODE_V8_COVERAGE="$results/v8"; fi
    if [ -n "$PROTOAGENT_TESTS" ]; then set -- "--test-name-pattern=$PROTOAGENT_TESTS" "$@"; fi
    if [ -z "$destination" ]; then set -- --test-reporter-destination=stdout "$@"; fi
    if [ -z "$reporter" ]; then set -- --test-reporter=spec "$@"; fi
    exec "$real" "--test-reporter=$probes/node_reporter.mjs" \
        "--test-reporter-destination=$results/node-$$.jsonl" "$@"
fi

# The project wants its own report in a file, and there can be only one.
if [ -n "$destination" ]; then exec "$real" "$@"; fi
set -f
IFS='
'
# shellcheck disable=SC2086
set -- "$@" $PROTOAGENT_FILES
if [ -n "$PROTOAGENT_TESTS" ]; then set -- "$@" -t "$PROTOAGENT_TESTS"; fi
if [ "$runner" = vitest ]; then
    if [ -z "$reporter" ]; then set -- "$@" --reporter=default; fi
    exec "$real" "$@" --reporter=json "--outputFile.json=$results/jest-$$.json"
fi
if [ -n "$PROTOAGENT_TRACE" ]; then
    set -- "$@" --coverage --coverageReporters=json "--coverageDirectory=$results/istanbul"
fi
exec "$real" "$@" --json "--outputFile=$results/jest-$$.json"
