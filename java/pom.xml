<?xml version="1.0" encoding="UTF-8"?>
<!-- CMake runs this build, and sets emdev.out to the folder that holds the generated classes and native libraries. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.emdev</groupId>
  <artifactId>emdev-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>

  <modules>
    <module>emdev</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>1980-02-01T00:00:00Z</project.build.outputTimestamp>
  </properties>

  <build>
    <directory>${emdev.out}/maven/${project.artifactId}</directory>
    <finalName>${project.artifactId}</finalName>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.0</version>
          <configuration>
            <compilerArgs>
              <arg>-Xlint:all,-processing</arg>
              <arg>-Xdoclint:all,-missing</arg>
              <arg>-Werror</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.3</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
          <configuration>
            <outputDirectory>${emdev.out}</outputDirectory>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.8.1</version>
          <executions>
            <execution>
              <id>formatter</id>
              <configuration>
                <artifact>com.google.googlejavaformat:google-java-format:1.28.0:jar:all-deps</artifact>
                <outputDirectory>${emdev.out}/tools</outputDirectory>
                <stripVersion>true</stripVersion>
                <overWriteReleases>true</overWriteReleases>
              </configuration>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <id>bench</id>
      <modules>
        <module>../bench/java</module>
      </modules>
    </profile>
  </profiles>
</project>
