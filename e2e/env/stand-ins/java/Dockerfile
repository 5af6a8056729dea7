ARG BASE
FROM ${BASE}
COPY java /opt/java
COPY share /usr/share
COPY settings.xml /opt/java/opt/maven/conf/
ENV JAVA_HOME=/opt/java/lib/jvm PATH=/opt/java/lib/jvm/bin:/opt/java/bin:$PATH MAVEN_CONFIG=/root/.m2
CMD ["mvn"]
