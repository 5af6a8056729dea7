ARG BASE
FROM ${BASE}
COPY clojure /opt/clojure
COPY debian/usr /usr
# Both build tools resolve from Debian's Maven repository.
COPY deps.edn /etc/clojure/deps.edn
COPY profiles.clj /etc/leiningen/profiles.clj
# The CLI keeps files of its own beside the user's deps.edn.
RUN chmod 1777 /etc/clojure
ENV CLJ_CONFIG=/etc/clojure JAVA_HOME=/opt/clojure/lib/jvm PATH=/opt/clojure/lib/jvm/bin:/opt/clojure/bin:$PATH
# A test's JVM is too short-lived to repay the optimising compiler, which doubles its CPU time.
ENV JAVA_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
ENV CLJ_JVM_OPTS=$JAVA_OPTS
CMD ["clojure"]
