# Keeps the events of `go test -json`, and prints what `go test` would have printed.
if [ "$1" != test ] || [ -z "$PROTOAGENT_RECORD" ]; then exec "$real" "$@"; fi
shift
results=$PROTOAGENT_RECORD
events=$results/go-$$.jsonl
unset PROTOAGENT_RECORD
wanted=" $* "
if [ -n "$PROTOAGENT_PACKAGES" ] && [ "$*" = ./... ]; then
    # shellcheck disable=SC2086
    set -- $PROTOAGENT_PACKAGES
fi
if [ -n "$PROTOAGENT_TESTS" ]; then set -- -run "$PROTOAGENT_TESTS" "$@"; fi
if [ -n "$PROTOAGENT_TRACE" ]; then set -- -coverpkg=./... "-coverprofile=$results/go.cover" "$@"; fi
"$real" test -json "$@" >"$events"
status=$?
case $wanted in
*" -json "*) cat "$events" && exit $status ;;
*" -v "*) quiet='^$' ;;
*) quiet='"Output":" *\(=== [A-Z]* \|--- PASS\|--- SKIP\|PASS\\n\)' ;;
esac
grep -v "$quiet" "$events" | sed -n -e 's/\\u003c/</g; s/\\u003e/>/g; s/\\u0026/\&/g' \
    -e 's/.*"Output":"\(\([^"\\]*\(\\.\)*\)*\)".*/\1/' -e '/^{"/d; s/\\"/"/g; p' |
    while IFS= read -r line; do printf '%b' "$line"; done
exit $status
