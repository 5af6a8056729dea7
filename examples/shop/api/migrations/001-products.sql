create table if not exists products (name text primary key);
insert into products values ('Teapot') on conflict do nothing;
