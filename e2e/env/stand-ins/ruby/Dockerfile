ARG BASE
FROM ${BASE}
COPY ruby /opt/ruby
ENV GEM_HOME=/usr/local/bundle BUNDLE_APP_CONFIG=/usr/local/bundle BUNDLE_SILENCE_ROOT_WARNING=1
ENV PATH=$GEM_HOME/bin:/opt/ruby/bin:$PATH LANG=C.UTF-8
RUN mkdir -p "$GEM_HOME" && chmod 1777 "$GEM_HOME"
CMD ["irb"]
