const { nextUrl, watch } = require('./watcher.cjs');

module.exports = {
  address(connection, _context, next) {
    connection.target = nextUrl();
    next();
  },
  // A histogram of its own costs Artillery less than emitting a metric for each message would.
  watch(context, _events, next) {
    watch(context.ws);
    next();
  },
};
