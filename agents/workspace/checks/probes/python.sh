# A Makefile or a script may have set PYTHONPATH anew.
case ":$PYTHONPATH:" in
*":$probes:"*) ;;
*) export PYTHONPATH="$probes${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
exec "$real" "$@"
