--liquibase formatted sql

--changeset shop:1
CREATE TABLE customer (id BIGINT PRIMARY KEY);
