ARG BASE
FROM ${BASE}
COPY gradle /opt/gradle
ENV JAVA_HOME=/opt/gradle/lib/jvm PATH=/opt/gradle/lib/jvm/bin:/opt/gradle/bin:$PATH
VOLUME /home/gradle/.gradle
CMD ["gradle"]
